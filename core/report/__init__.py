"""The one way to write a self-contained report.html with its report.json.

A page is a Jinja template that extends "page.html" and may import "parts.html". It gets the
findings that report.json holds, and whatever charts and pictures its author adds.
"""

from briarpatch.report.charts import Chart, Style, style
from briarpatch.report.embedding import embed_picture
from briarpatch.report.writing import ReportFormat, prepare_folder

__all__ = ["Chart", "ReportFormat", "Style", "embed_picture", "prepare_folder", "style"]
