# The objects in one camera frame.

std_msgs/Header header  # The image's stamp and the ground frame.
bool looking            # False when nothing looks for objects, so that an empty list does not mean a clear road.
Object[] objects        # Nearest first.
bool collision_warning  # The vehicle has to brake hard, and soon, for an object in its path.
