# Read only by the simulators' launches, in which nobody gives clearances.
/**/steering:
  ros__parameters:
    holding:
      clear_after: 2.0
