"""Prepare a table from memory."""

from redescent.data.table.prepare import prepare_sources
from redescent.data.table.reading import from_frame


def prepare_frame(frame, table, test_frame=None):
    sources = [from_frame(frame, table.file, table.skip)]
    if test_frame is not None:
        sources.append(from_frame(test_frame, table.test_file or "the test frame"))
    return prepare_sources(sources, table)
