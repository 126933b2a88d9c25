"""The notebooks are run in a kernel, so pytest must not import them."""

collect_ignore_glob = ["[0-9]*.py", "solutions/*.py"]
