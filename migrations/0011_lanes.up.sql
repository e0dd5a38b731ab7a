-- Kept by the server, so that a lane's coming and going is news.
ALTER TABLE org_agents ADD COLUMN has_lane boolean NOT NULL DEFAULT false;
