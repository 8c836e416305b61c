# The heartbeat of the gate, which is the only publisher of vehicle commands.
std_msgs/Header header

bool open      # whether commands are reaching the vehicle
bool used      # whether it has been open since it started
uint64 token   # only commands that carry this pass; it changes each time the gate closes
string reason  # why it is closed
