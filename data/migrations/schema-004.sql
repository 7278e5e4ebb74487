-- The weakest isolation that a run's worker may have: 2 is namespace, 3 gvisor and 4 vm.

ALTER TABLE runs ADD COLUMN isolation BIGINT NOT NULL DEFAULT 2;
