"""Long, resumable runs that train the shipped models or measure the published figures."""
