"""Trace JSON: found by `files`, streamed by `stream`, gathered by `collect`, read by `reading`."""
