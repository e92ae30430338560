"""The use cases. The routes, the shell and Python programs all call these."""
