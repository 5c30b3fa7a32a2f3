"""The limits on one request. Each lies well above real use, and each is checked before the work that it bounds."""

from jmprior.core import limits

BODY_BYTES = 64 * 2**20
# Objects, arrays and their members. Parsed, each takes far more memory than its few bytes of JSON.
JSON_VALUES = 3_000_000
TEXT = 200
PROSE = 10_000
TERMS = 64
COEFFICIENTS = limits.COEFFICIENTS
CAUSES = limits.CAUSES
KNOTS = 30
SPLINE_DEGREE = 5
TRANSFORM_STEPS = 8
MIXTURE_COMPONENTS = 64
MIXTURE_DEPTH = 3
ROWS_IN = 250_000
ROWS_OUT = 300_000
# Bytes of labels and names in an answer: the longest, times the rows.
TEXT_OUT = 30_000_000
LEVELS = 100
THRESHOLDS = 10_000
BELIEFS = 200
# Each expert is one component of the pool, and has rows of beliefs or of chips.
EXPERTS = MIXTURE_COMPONENTS
EXPERT_ROWS = 5_000
STUDIES = 2_000
ALTERNATIVES = 32
# Rows of contrasts that are written into code.
EXPORTED_CONTRASTS = 1_000
TIPPING_POINTS = 1_001
POINTS = 100_000
FEWEST_DRAWS = 100
SHORTEST_CHAIN = 16
# A fitter's name for a column may hold a whole call, with its knots.
COLUMN_NAME = 2_000
MAGNITUDE = limits.MAGNITUDE
HIGHEST_LEVEL = 1 - 1e-9
HIGHEST_POOLED_LEVEL = 0.9999
LEAST_DF = limits.LEAST_DF

WORK = 500_000_000
BATCH_REQUESTS = 10_000
# All the answers of a batch, in bytes: about as much as ROWS_OUT hazard ratios take.
BATCH_BYTES_OUT = 128 * 2**20

# More than these cannot be read in a figure or a report. Larger tables come from the other operations.
FOREST_ROWS = 60
# Studies, or experts × contrasts.
FOREST_SOURCES = 500
DENSITY_PANELS = 12
DENSITY_PRIORS = 6
DRAWN_LINES = 6
DRAWN_SIZES = 40
DRAWN_ATOMS = 256
DRAWN_POINTS = 2_000
PIXELS = 25_000_000
REPORT_CONTRASTS = 40
REPORT_DESIGN_ROWS = 40
REPORT_THRESHOLDS = 20
