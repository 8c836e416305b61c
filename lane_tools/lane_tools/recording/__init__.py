"""Making bags and videos, with their truth, from rendered drives and from datasets."""
