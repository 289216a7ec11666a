#define LEVELS @levels@u

/* The reading of each feature. */
static const uint32_t sources[GIBBS_CORE_MODEL_FEATURES] = {
@sources@
};

/* For each feature, the ranks of the floats above which its code rises by one. */
static const int32_t ranks[GIBBS_CORE_MODEL_FEATURES * LEVELS] = {
@float_cuts@
};

gibbs_core_status_t gibbs_core_encode_float(const float readings[GIBBS_CORE_MODEL_READINGS],
                                            uint8_t codes[GIBBS_CORE_MODEL_FEATURES])
{
    const int32_t *cut = ranks;
    if (!are_finite(readings, GIBBS_CORE_MODEL_READINGS))
        return GIBBS_CORE_BAD_ARGUMENT;
    for (uint32_t feature = 0; feature < GIBBS_CORE_MODEL_FEATURES; feature++) {
        const int32_t rank = rank_of(&readings[sources[feature]]);
        uint32_t code = 0;
        for (uint32_t level = 0; level < LEVELS; level++)
            code += rank > *cut++;
        codes[feature] = (uint8_t)code;
    }
    return GIBBS_CORE_OK;
}
@integer_encoder@