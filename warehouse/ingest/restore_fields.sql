-- Pixels for patches are laid out around a box, so they fit only the same grid. A climatology's periods count from 0.
INSERT INTO private.fields
SELECT * REPLACE ($fishery AS fishery)
FROM (FROM private.fields WHERE fishery = $donor AND source = $source AND (period >= $first OR period < $per_year))
ANTI JOIN (SELECT layer, variable, period FROM private.fields WHERE fishery = $fishery AND source = $source)
    USING (layer, variable, period)
