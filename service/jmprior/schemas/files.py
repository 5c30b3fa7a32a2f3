"""The name under which a figure or a report is saved."""

EXTENSIONS = {
    "image/png": "png",
    "image/svg+xml": "svg",
    "text/html": "html",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
}


def file_name(operation: str, media_type: str) -> str:
    """Such as jmprior-figure.svg. It goes into a header, so it holds nothing from the request."""
    return f"jmprior-{operation.removesuffix('s')}.{EXTENSIONS[media_type.partition(';')[0]]}"
