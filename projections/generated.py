"""The generated files of a checkout, as its stored texts tell them."""

from lodemap.domain.generated import GeneratedFiles
from lodemap.projections.projection import Sources
from lodemap.projections.redacted import file_text
from lodemap.projections.tables import Tables


def generated_files(sources: Sources, checkout: str) -> GeneratedFiles:
    files = sources.get(Tables).files(checkout)
    return GeneratedFiles(files, lambda path: file_text(sources, files[path]) or "")
