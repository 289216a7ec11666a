"""The plain reference's functions with their state, one sample at a time."""

from dataclasses import replace

import numpy as np
from bitarray import bitarray

from benches.stimulus import by_channel
from gibbs_ref import Tallies, fixed, spec
from gibbs_ref.front_ends.dense import plain as plain_dense
from gibbs_ref.front_ends.image import plain as plain_convolution
from gibbs_ref.front_ends.signal import plain as plain_signal
from gibbs_ref.rules.gibbs import plain
from gibbs_ref.rules.margin import plain as plain_margin


class PlainEngine:
    """`table` holds the gibbs rule's tallies, or the margin rule's counters."""

    def configure(self, settings):
        self.settings, self.thresholds = settings, [spec.UNCALIBRATED_THRESHOLD] * settings.filters
        if settings.window:
            self.thresholds = plain_signal.Tables.of(settings).row()
        self.write_tallies(Tallies.zeros(settings))

    def write_tallies(self, tallies):
        self.table = (tallies.counters if self.settings.margin_rule else tallies.fires).tolist()
        self.sums, self.counts, self.snapshots = tallies.sums.tolist(), tallies.counts.tolist(), tallies.snapshots
        self.full, self._weights = False, None

    def read_tallies(self):
        table, counts = np.array(self.table), np.array(self.counts)
        if self.settings.margin_rule:
            return Tallies.of_counters(table, np.array(self.sums), counts, self.snapshots)
        return Tallies(table, counts)

    def set_beta(self, beta, *, balanced):
        self.settings, self._weights = replace(self.settings, beta=beta, balanced=balanced), None

    def read_weights(self):
        if self.settings.margin_rule:
            return plain_margin.weights(self.settings, self.table)
        self._weights = self._weights or plain.weights(self.settings, self.table, self.counts)
        return self._weights

    def write_weights(self, weights):
        self._weights = weights.tolist()

    def read_thresholds(self):
        return self.thresholds

    def write_thresholds(self, thresholds):
        self.thresholds = thresholds.tolist()

    def calibrate(self, samples):
        self.configure(settings := self.settings)
        if settings.window:
            self.thresholds = plain_signal.calibrate(settings, [by_channel(settings, codes) for codes in samples]).row()
        else:
            self.thresholds = plain_convolution.calibrate(settings, [bitarray(image) for image in samples.tolist()])

    def votes(self, codes):
        if self.settings.window:
            tables = plain_signal.Tables.of(self.settings, self.thresholds)
            return plain_signal.votes(self.settings, tables, by_channel(self.settings, codes))
        if self.settings.convolution:
            return plain_convolution.votes(self.settings, self.thresholds, bitarray(codes.tolist()))
        return plain_dense.votes(
            self.settings, [bitarray((codes >> b & 1).tolist()) for b in range(self.settings.planes)]
        )

    def predict(self, codes):
        if self.settings.margin_rule:
            return plain_margin.decision(self.settings, self.table, self.counts, self.votes(codes))
        return plain.decision(self.settings, self.read_weights(), self.counts, self.votes(codes))

    def tally(self, codes, label):
        """Learn by the gibbs rule, and say whether there was room."""
        self.full = self.full or not plain.learn(self.table, self.counts, self.votes(codes), label)
        if not self.full:
            self._weights = None
        return not self.full

    def correct(self, codes, label, *, counted):
        """Learn by the margin rule, and say whether the sample was hard."""
        self.counts[label] = min(self.counts[label] + counted, spec.TALLY_MAX)
        return plain_margin.correct(self.settings, self.table, self.votes(codes), label)

    def halve(self):
        self.table = [[plain.halve(tally) for tally in row] for row in self.table]
        self.counts, self.full, self._weights = [plain.halve(count) for count in self.counts], False, None

    def snapshot(self):
        self.sums = [
            [total + counter for total, counter in zip(*rows, strict=True)]
            for rows in zip(self.sums, self.table, strict=True)
        ]
        self.snapshots += 1

    def average(self):
        if self.snapshots:
            self.table = [[fixed.mean(total, self.snapshots) for total in row] for row in self.sums]
            self.sums, self.snapshots = [[0] * len(row) for row in self.sums], 0
