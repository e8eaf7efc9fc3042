"""Annotation files: a reader for each format, chosen by content, and three writers."""

from sedboard.formats.annotations import Annotations, Place, ReaderOptions
from sedboard.formats.durations import read_durations
from sedboard.formats.files import annotation_files, audio_files
from sedboard.formats.names import pair_names, recording_stem
from sedboard.formats.reading import read_annotations
from sedboard.formats.scores import is_score_folder, read_scores
from sedboard.formats.text import read_text, spreadsheet_text
from sedboard.formats.writing import WRITE_FORMATS, format_events, format_of, write_events

__all__ = [
    "WRITE_FORMATS", "Annotations", "Place", "ReaderOptions", "annotation_files", "audio_files",
    "format_events", "format_of", "is_score_folder", "pair_names", "read_annotations",
    "read_durations", "read_scores", "read_text", "recording_stem", "spreadsheet_text",
    "write_events",
]  # fmt: skip
