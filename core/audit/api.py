"""`audit_patch`, which `briarpatch audit` calls."""

from briarpatch.audit.auditor import Auditor
from briarpatch.audit.options import AuditOptions
from briarpatch.audit.report.page import AuditReport
from briarpatch.audit.subjects import open_subject
from briarpatch.options import takes_options
from briarpatch.report import prepare_folder
from briarpatch.tables.reading import TableSource

__all__ = ["AuditReport", "audit_patch"]


@takes_options
def audit_patch(labels: TableSource, *, options: AuditOptions) -> AuditReport:
    """Protect the photos in `labels`, a path or a DataFrame, and set every attacker against them.

    `patch` may also be a function from a PIL image to its protected copy. `embeddings` is a pair of
    arrays, clean and protected, in the table's order: no photo or encoder is then needed.
    """
    auditor = Auditor(*open_subject(labels, options), options)
    if options.output:
        prepare_folder(options.output)
    report = AuditReport(auditor.measure(), auditor.example_pictures())
    if options.output:
        report.save(options.output)
    return report
