"""Property tests for strategies: hypothesis strategies for tables, trees and learners, and the laws."""

from importlib.util import find_spec

if find_spec("hypothesis") is None:
    raise ImportError('dtree_fp.testing needs the extra "testing"; install it with pip install ".[testing]".')

from dtree_fp.testing.catalogue import LAWS, Law
from dtree_fp.testing.checking import Report, check_laws
from dtree_fp.testing.combinations import learners
from dtree_fp.testing.laws import check_answers
from dtree_fp.testing.models import edge_rows, rows, trees
from dtree_fp.testing.source import as_code
from dtree_fp.testing.tables import KINDS, datasets, enlarged

__all__ = [
    "KINDS",
    "LAWS",
    "Law",
    "Report",
    "as_code",
    "check_answers",
    "check_laws",
    "datasets",
    "edge_rows",
    "enlarged",
    "learners",
    "rows",
    "trees",
]
