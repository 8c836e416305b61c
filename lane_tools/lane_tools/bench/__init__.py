"""The suites of `laneway bench`: each is a module with `run(bench: Bench) -> Iterator[Figure]`."""
