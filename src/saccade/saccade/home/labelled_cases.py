"""What the page, which writes the home's `cases/`, and `eval`, which reads them, agree on."""

FORMAT_VERSION = 1
LOCAL_ONLY_FILE = "local-only.jsonl"  # the page's cases that no hosted model may be asked about
