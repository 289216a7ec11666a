
/* For each feature: the code of the lowest reading, and the values above which the code rises by one. */
static const uint8_t least[GIBBS_CORE_MODEL_FEATURES] = {
@least@
};

static const int32_t cuts[GIBBS_CORE_MODEL_FEATURES * LEVELS] = {
@cuts@
};

void gibbs_core_encode(const int32_t readings[GIBBS_CORE_MODEL_READINGS], uint8_t codes[GIBBS_CORE_MODEL_FEATURES])
{
    const int32_t *cut = cuts;
    for (uint32_t feature = 0; feature < GIBBS_CORE_MODEL_FEATURES; feature++) {
        const int32_t reading = readings[sources[feature]];
        uint32_t code = least[feature];
        for (uint32_t level = 0; level < LEVELS; level++)
            code += reading > *cut++;
        codes[feature] = (uint8_t)code;
    }
}
