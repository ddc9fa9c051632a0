-- A store as version 0.1.0 wrote it. Later versions must still open it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE cells (
        id TEXT PRIMARY KEY, key TEXT NOT NULL, label TEXT NOT NULL, game TEXT NOT NULL,
        settings TEXT NOT NULL, identity TEXT NOT NULL, planned INTEGER NOT NULL,
        position INTEGER NOT NULL, current INTEGER NOT NULL, added INTEGER NOT NULL
    );
INSERT INTO "cells" VALUES('00e5527c7e55101d','5d99a0ad89d0eaa5','first','coordination','{"learner": "mine:Moody", "advice": false, "slip": 0.02, "at_seed": 5551188544323706, "orders": ".", "network": "random", "columns": null, "n_agents": 20, "mean_degree": 4, "rewire": 0.5, "measure": "largest", "observe": ["gist"], "max_neighbours": null, "masks": "info", "max_cycles": 5000, "render_mode": null, "committed_share": 0.0, "committed_agents": [], "committed_placement": "random", "committed_from": 0, "committed_threshold": 0.9, "committed_hold": 50, "committed_choice": null, "n_actions": 2, "mode": "bilateral", "initiator_share": 0.2, "quorum": 0.75, "minority_payoff": -1.0, "payoffs": null, "limit": 6, "hold": 2, "play_on": false, "study_seed": 0}','{"rules": 1, "network": null, "learner": "46d44c611187ebe239a0072eb8f1ccaba74b4f5776a58e51f9dc447fd3fef272"}',3,0,1,0);
CREATE TABLE failures (
        key TEXT NOT NULL, run INTEGER NOT NULL, error TEXT NOT NULL, traceback TEXT NOT NULL,
        PRIMARY KEY (key, run)
    );
INSERT INTO "failures" VALUES('5d99a0ad89d0eaa5',2,'ZeroDivisionError: out of luck','');
CREATE TABLE runs (
        key TEXT NOT NULL, run INTEGER NOT NULL, seed INTEGER, version TEXT NOT NULL,
        t80 INTEGER, t90 INTEGER, "limit" INTEGER NOT NULL,
        adoption REAL, efficacy REAL, specificity REAL, convention TEXT NOT NULL,
        measured_agents INTEGER NOT NULL, agreement REAL, "groups" INTEGER NOT NULL,
        largest_groups TEXT NOT NULL, committed_at INTEGER, t_takeover INTEGER,
        plays INTEGER NOT NULL, seconds REAL NOT NULL, learned TEXT NOT NULL,
        history BLOB NOT NULL,
        PRIMARY KEY (key, run)
    );
INSERT INTO "runs" VALUES('5d99a0ad89d0eaa5',0,0,'0.1.0',1,2,6,0.95,0.76,NULL,'1',20,0.925,2,'19 1',NULL,NULL,100,1.08179539997763640712e-02,'{}',X'7801636040061FECA13C0708CD01A5051CD2C0E099FDAC9920F0D2FEEC191078630F117F8746DF839AF3044ABF81AB87E87F0B15FF510FB107370D00B0092F3F');
INSERT INTO "runs" VALUES('5d99a0ad89d0eaa5',1,5953918811640664,'0.1.0',5,NULL,6,0.95,0.58125,NULL,'1',20,0.95,2,'19 1',NULL,NULL,160,4.16600999869842780753e-04,'{}',X'7801636040061FECA13C0708CD01A505A0B408949680D2320EC660F0D8FEEC191078628FCE8789CF9A09022FA1EADED8A781C13BA8FADB701A227E0DCE87E87F0075D70B7B983930FD0C60F0A39E5C1A0030E04D34');
COMMIT;
