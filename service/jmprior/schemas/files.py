"""The name under which a figure or a report is saved."""

IMAGE_TYPES = {"image/svg+xml": "svg", "image/png": "png"}
REPORT_TYPES = {"text/html": "html", "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx"}
EXTENSIONS = IMAGE_TYPES | REPORT_TYPES


def file_name(operation: str, media_type: str) -> str:
    """Such as jmprior-figure.svg. It goes into a header, so it holds nothing from the request."""
    return f"jmprior-{operation.removesuffix('s')}.{EXTENSIONS[media_type.partition(';')[0]]}"
