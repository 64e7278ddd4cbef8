"""The stage graph behind run, its scripts and the demo."""
