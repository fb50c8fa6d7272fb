"""Each controller joins some widgets and actions to one workflow."""
