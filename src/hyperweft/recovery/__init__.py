"""Labels of ±1 from noisy products of them: one method a file, combined in `strategy`."""
