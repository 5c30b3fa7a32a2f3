# Any image with Python 3.11 to 3.13 as python3, and its venv module, will do.
ARG BASE_IMAGE=python:3.13-slim

FROM ${BASE_IMAGE} AS build
WORKDIR /source
COPY requirements/run.txt .
RUN python3 -m venv /opt/jmprior && /opt/jmprior/bin/pip install --no-cache-dir --requirement run.txt
COPY pyproject.toml README.md ./
COPY service service
RUN /opt/jmprior/bin/pip install --no-cache-dir --no-deps .

FROM ${BASE_IMAGE}
COPY --from=build /opt/jmprior /opt/jmprior
# Inside a container the service listens on every address; what is published decides who can reach it.
# matplotlib wants a folder for its font list, so a read-only container needs a tmpfs at /tmp.
ENV PATH=/opt/jmprior/bin:$PATH \
    JMPRIOR_HOST=0.0.0.0 \
    JMPRIOR_PORT=8000 \
    MPLCONFIGDIR=/tmp/matplotlib \
    MPL_IGNORE_SYSTEM_FONTS=1
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=10s \
    CMD ["python3", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['JMPRIOR_PORT']), 4); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["jmprior", "serve"]
