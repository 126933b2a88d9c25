"""One question, asked at many thresholds or of many estimators."""
