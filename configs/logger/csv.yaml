csv:  # csv/version_0/metrics.csv, and a further version each time that the run resumes
  _target_: lightning.pytorch.loggers.CSVLogger
  name: csv
