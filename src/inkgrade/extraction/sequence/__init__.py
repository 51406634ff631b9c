"""Answer extraction by a conditional random field over the segments of a booklet."""
