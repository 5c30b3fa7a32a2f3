"""The formats of a figure or a report, and the name under which one is saved."""

IMAGE_TYPES = {"image/svg+xml": "svg", "image/png": "png"}
REPORT_TYPES = {"text/html": "html", "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx"}
EXTENSIONS = IMAGE_TYPES | REPORT_TYPES
# A request's `format` is the extension.
MEDIA_TYPES = {extension: kind for kind, extension in EXTENSIONS.items()} | {"html": "text/html; charset=utf-8"}


def file_name(operation: str, media_type: str) -> str:
    """Such as jmprior-figure.svg. It goes into a header, so it holds nothing from the request."""
    return f"jmprior-{operation.removesuffix('s')}.{EXTENSIONS[media_type.partition(';')[0]]}"
