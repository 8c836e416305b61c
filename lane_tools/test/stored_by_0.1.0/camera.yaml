image_width: 160
image_height: 90
camera_name: camera
camera_matrix:
  rows: 3
  cols: 3
  data: [95.3402874075368, 0.0, 79.5, 0.0, 95.3402874075368, 44.5, 0.0, 0.0, 1.0]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0.0, 0.0, 0.0, 0.0, 0.0]
rectification_matrix:
  rows: 3
  cols: 3
  data: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
projection_matrix:
  rows: 3
  cols: 4
  data: [95.3402874075368, 0.0, 79.5, 0.0, 0.0, 95.3402874075368, 44.5, 0.0, 0.0, 0.0, 1.0, 0.0]
mount: {height: 1.4, pitch_deg: 5.0, roll_deg: 0.0, yaw_deg: 0.0, x: 1.5, y: 0.0}
