package grammar

// Schema returns the JSON Schema of a recipe file.
func Schema() map[string]any {
	definitions := object{}
	layerOf := func(level Level) object {
		properties := object{}
		for _, k := range keys() {
			if k.levels&level != 0 {
				definitions["key-"+k.name] = nullable(k.shape).schema
				properties[k.name] = object{"description": k.help, "$ref": "#/$defs/key-" + k.name}
			}
		}
		return object{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	}
	workload := layerOf(Workload)
	workload["type"], workload["required"] = "object", []string{"name"}
	definitions[Workload.String()] = workload
	definitions[Variant.String()] = layerOf(Variant)
	definitions[Pass.String()] = layerOf(Pass)

	schema := layerOf(Top)
	schema["$schema"] = "https://json-schema.org/draft/2020-12/schema"
	schema["title"] = "perfrig recipe"
	schema["type"] = "object"
	schema["patternProperties"] = object{
		"^" + extension: object{"description": "Holds anchors."}, `^\$schema$`: object{},
	}
	schema["$defs"] = definitions
	return schema
}
