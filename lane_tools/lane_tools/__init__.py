"""The laneway command, evaluation reports and benchmarks."""
