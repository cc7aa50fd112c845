openapi: 3.1.0
info: { title: Shop }
servers: [{ url: "https://{region}.shop.test/v1", variables: { region: { default: eu } } }]
security: [{ key: [] }, { basic: [] }]
paths:
  /pets/{id}:
    parameters: [{ name: id, in: path, required: true, style: label, schema: { type: string } }]
    get:
      operationId: getPet
      parameters:
        - &filter { name: "filter[kind]", in: query, style: deepObject, explode: true, schema: { type: object } }
        - { name: X-Trace, in: header, schema: { type: [integer, "null"], minimum: 1 } }
    put:
      parameters: [*filter, { $ref: "#/components/parameters/Page" }]
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Pet" } } } }
    post:
      requestBody: { content: { multipart/form-data: { schema: { properties: { file: { type: string, format: binary } } } } } }
components:
  parameters: { Page: { name: page, in: cookie, schema: { enum: [1, 2] } } }
  securitySchemes: { key: { type: apiKey, in: query, name: key }, basic: { type: http, scheme: basic } }
  schemas:
    Pet:
      required: [name]
      properties:
        id: { type: string, readOnly: true }
        mother: { nullable: true, allOf: [{ $ref: "#/components/schemas/Pet" }] }
        tags: { type: array, items: { oneOf: [{ const: a }, { pattern: "^b" }] } }
