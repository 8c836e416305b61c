# Read after drive.yaml when a taxiway's centre line steers.
/**/steering:
  ros__parameters:
    follower:
      speed: 5.0
      cornering: 1.0
      response_distance: 6.0
