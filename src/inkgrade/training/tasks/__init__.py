"""One module per model family, with its `TrainingTask` and the fit function behind `--arch`.

A fit function has the signature `(job, *, SETTING=DEFAULT, ...) -> FitResult`, writes a model to
`job.model_directory`, and is listed in `inkgrade.training.train.ARCHITECTURES`. Its keyword parameters are
public: they are named after the command's flags. `train` loads, splits, evaluates and saves.
"""
