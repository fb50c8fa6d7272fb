"""Other programs and machines: the survey archives, and DS9."""
