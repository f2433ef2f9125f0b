from . import generators as generators
from . import metrics as metrics
from . import structure as structure
from .api.clustering import cluster as cluster
from .api.inference import infer as infer
from .api.labelling import label as label
from .api.operators import laplacian as laplacian
from .api.operators import random_walk as random_walk
from .api.operators import stationary_distribution as stationary_distribution
from .api.recovery import recover as recover
from .api.spectra import embed as embed
from .api.spectra import spectrum as spectrum
from .backends.choice import use_backend as use_backend
from .basics.errors import ConvergenceError as ConvergenceError
from .basics.errors import FormatError as FormatError
from .basics.errors import InputError as InputError
from .basics.progress import on_progress as on_progress
from .basics.threads import use_threads as use_threads
from .core.factor_model import FactorModel as FactorModel
from .core.hypergraph import Hypergraph as Hypergraph
from .core.hypergraph import TableEdge as TableEdge
from .core.results import Clustering as Clustering
from .core.results import Embedding as Embedding
from .core.results import Labelling as Labelling
from .core.results import Spectrum as Spectrum
from .io.formats import read as read

__version__: str
