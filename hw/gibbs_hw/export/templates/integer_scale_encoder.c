
void gibbs_core_encode_moment(const int32_t values[GIBBS_CORE_MODEL_CHANNELS],
                              int16_t readings[GIBBS_CORE_MODEL_CHANNELS])
{
    for (uint32_t channel = 0; channel < GIBBS_CORE_MODEL_CHANNELS; channel++) {
        const int32_t value = values[channel];
        readings[channel] = scaled(channel, value < 0, value < 0 ? 0u - (uint32_t)value : (uint32_t)value, 0);
    }
}

void gibbs_core_encode(const int32_t values[GIBBS_CORE_MODEL_READINGS], int16_t readings[GIBBS_CORE_MODEL_READINGS])
{
    for (uint32_t first = 0; first < GIBBS_CORE_MODEL_READINGS; first += GIBBS_CORE_MODEL_CHANNELS)
        gibbs_core_encode_moment(values + first, readings + first);
}
