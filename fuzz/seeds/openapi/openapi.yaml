openapi: 3.1.0
paths:
  /notes/{id}/{tag}.txt?fixed=1#part:
    parameters:
      - {name: id, in: path, required: true, style: matrix, explode: true, schema: {type: array, items: {type: integer}}}
      - {name: tag, in: path, required: true, style: label, schema: {type: string}}
    get:
      operationId: getNote
      parameters:
        - $ref: "#/components/parameters/Filter"
        - {name: X-Trace, in: header, schema: {type: string, enum: [a, b]}}
        - {name: theme, in: cookie, schema: {type: boolean, nullable: true}}
    put:
      requestBody:
        content:
          application/json: {schema: &note {$ref: "#/components/schemas/Note"}}
    post:
      requestBody:
        content:
          multipart/form-data: {schema: *note}
components:
  parameters:
    Filter: {name: "filter[state]", in: query, style: deepObject, schema: {type: object}}
  schemas:
    Note:
      allOf: [{required: [text]}, {oneOf: [{type: object}, {type: "null"}]}]
      properties:
        text: {type: string, maxLength: 9}
        file: {type: string, format: binary}
        replies: {type: array, items: {$ref: "#/components/schemas/Note"}}
