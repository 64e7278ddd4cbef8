"""Every number that the default model is given. `python -m benchmarks.constants` chooses the floats."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Constants:
    """The hyperparameters, with their symbols in docs/methods.md."""

    # Readings. The first five are prior weights, where a name with the subject has 1.
    bare_name: float = 1.35
    other_name: float = 0.37
    phrases: float = 0.2
    sentences: float = 0.25
    whole_note: float = 0.25
    description_length: float = 0.65  # of a description's vector, where a caption has length 1
    level_gain: float = 0.5  # a reading's log-weight for each logit by which its best class fits the photos
    agreement_gain: float = 15.0  # the same for the correlation of its logits between neighbours
    name_bias: float = 0.25  # the share of a name's mean logit that is taken for bias
    description_bias: float = 0.55
    few_classes: float = 2.0  # photos of so many classes give half the say in these matters

    # The space and its kernel
    axes: int = 256
    neighbours: int = 4
    centre_shrinkage: float = 2.0  # the mean of a few of the classes is drawn towards the origin
    whitening: float = 400.0  # a direction with more than 1 / this of the variation within classes is shrunk
    whitening_per_photo: float = 2.0  # few photos allow only so much of that each
    whitening_per_label: float = 0.5  # less, since held-out labels are then scored in this space
    sharpness: float = 0.7  # gamma; near 0 the kernel is linear

    # Labelled photos
    label_noise: float = 0.05  # lambda of a labelled photo
    label_weight: float = 15.0  # beta without a folder, before held-out labels move it
    few_labelled: float = 1.7  # with labels of so few classes and no folder, that weight is small
    usual_response: float = 0.3  # of a class's regression to its own photos, until the job shows it
    threshold: float = 0.65  # the share of that response above which it speaks for a class
    leeway: float = 0.3  # the prior deviation of a weight that labels fit, as a share of it
    analogy_weight: float = 12.0  # of a class's look as guessed from other classes' words and photos
    analogy_whitening: float = 50.0

    # The folder
    label_noise_in_folder: float = 0.25  # less would let a label flood a look-alike class
    folder_noise: float = 2.0  # lambda of an unlabelled photo
    look_weight: float = 13.0  # beta
    temperature: float = 1.6  # T
    few_photos: float = 3.5  # a folder with so many photos a class is half trusted
    least_variety: float = 0.17  # the share of the logits' spread that is between clusters; twice that is trusted
    least_balance: float = 0.3  # rho in a folder with a long tail; it is 1 in an even one
    unevenness: float = 0.12  # the divergence from equal shares at which rho is half way
    labels_for_balance: float = 4.0  # so many labels a class halve `least_balance`, as they show the bias
    unlisted_margin: float = 6.0  # the logits by which a general word must beat the classes
    rounds: int = 6

    # Questions
    reach: float = 2.0  # the sharpness of the kernel by which an answer settles other photos
    margin_temperature: float = 2.5  # of the logits whose margin says how narrowly a photo is decided
    curiosity: float = 0.01  # the doubt of a sure photo, since a whole cluster can be misnamed

    # Limits on time and memory
    landmarks: int = 1024  # labelled photos, and as many unlabelled
    sample: int = 4096  # of each kind, on which the space and the readings' weights are fitted
    most_photos: int = 65_536  # of a folder, in the regression


DEFAULTS = Constants()
# For a batch of imported features. Their logits are calibrated on seen classes, and its candidates mostly occur.
FOR_BATCHES = Constants(look_weight=18.0, temperature=2.4, least_balance=0.4, unevenness=0.06, rounds=10)
