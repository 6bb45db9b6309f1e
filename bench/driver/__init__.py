"""The benchmark's driver. docs/performance.md gives the method."""
