"""What follows the detection of boundaries: tracking, paint, the lane state and warnings."""
