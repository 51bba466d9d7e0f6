/** One reply in which OpenAI's, Anthropic's, Gemini's and Ollama's clients each find their list. */
export function modelList(id: string): object {
  return {
    object: 'list',
    has_more: false,
    data: [{ id, object: 'model', type: 'model', name: id, display_name: id, created: 1, owned_by: 'sbx' }],
    models: [{ name: id, model: id, supportedGenerationMethods: ['generateContent'] }],
  };
}
