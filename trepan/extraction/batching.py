"""Sizes the batches of rows that a model is asked about, so that long work stays responsive."""

BATCH_SECONDS = 0.25
_FIRST_BATCH, _LARGEST_BATCH, _FASTEST_GROWTH = 2, 50_000, 16


class BatchSizer:
    """`size` is how many rows to ask about next. Tell `record` how long each call took."""

    def __init__(self) -> None:
        self.size = _FIRST_BATCH
        self._rows_asked = 0
        self._quickest_call = (float("inf"), 0)

    def record(self, row_count: int, seconds: float) -> None:
        """Takes a call's time as an overhead and a time a row, judged against the quickest call."""
        self._rows_asked += row_count
        quickest, its_rows = self._quickest_call = min(self._quickest_call, (seconds, row_count))
        a_row = seconds / row_count
        if row_count > its_rows:
            a_row = min(a_row, (seconds - quickest) / (row_count - its_rows))
        overhead = seconds - a_row * row_count
        # Where any call at all is slow, as with a service, smaller batches would only add calls.
        wanted = max(BATCH_SECONDS, 2 * overhead)
        size = int(min(_FASTEST_GROWTH * row_count, (wanted - overhead) / max(a_row, 1e-12)))
        if seconds < wanted:
            size = max(size, self.size)
        # Two sizes of call are needed to tell the overhead from the time a row.
        smallest = 2 * _FIRST_BATCH if self._rows_asked <= _FIRST_BATCH else _FIRST_BATCH
        self.size = min(max(size, smallest), _LARGEST_BATCH)
