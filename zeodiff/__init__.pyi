from .chemistry.description import describe as describe
from .chemistry.target import Target as Target
from .chemistry.target import find_target as find_target
from .data.syntheses import read_syntheses as read_syntheses
from .docking.batch import dock_pairs as dock_pairs
from .docking.dock import dock as dock
from .docking.result import Docking as Docking
from .errors import InputError as InputError
from .experiments.run import Run as Run
from .models.gel_generator import GelGenerator as GelGenerator
from .models.recipe_model import RecipeModel as RecipeModel
from .models.recipe_model import load_model as load_model
from .planning.next_batch.api import next_batch as next_batch
from .planning.plans import suggest as suggest
from .planning.sampling import sample as sample
from .planning.weigh_out import Bench as Bench
from .planning.weigh_out import weigh as weigh
from .planning.wishes import Wishes as Wishes
from .products.model import load_product_model as load_product_model
from .products.predict import predict as predict
from .reports.plans import write_plans as write_plans
from .reports.products import plot_phase_map as plot_phase_map
from .reports.products import write_prediction as write_prediction
from .screening.energies import relax as relax
from .screening.ranking import rank as rank
from .train import train as train

__version__: str
