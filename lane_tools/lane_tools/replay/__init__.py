"""`laneway eval bag`: a pipeline over a recording, with metrics, a report and a comparison of runs."""
