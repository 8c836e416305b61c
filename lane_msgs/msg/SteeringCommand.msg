# What the vehicle should do. The stamp is that of the camera frame behind it.
std_msgs/Header header

float32 steering_angle  # road wheel, radians, left positive
float32 speed           # m/s, forward
float32 curvature       # 1/m, left positive: tan(steering_angle) / wheelbase

# The safety envelope fills the rest. They stay zero in a network's own answer.
float32 acceleration    # m/s^2, unsigned: how quickly to reach the speed
bool engaged            # while false, the speed is zero
uint64 gate_token       # GateState.token at the moment of engaging
string reason           # why it is not engaged
