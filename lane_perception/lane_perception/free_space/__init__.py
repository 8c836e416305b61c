"""What follows the network's road map: the outline of the free road, and its ranges."""
