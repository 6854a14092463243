paths:
  /api/v1/me:
    get:
      operationId: getMe
      summary: Whose token this is
      responses:
        "200": { $ref: "#/components/responses/User" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/users:
    post:
      operationId: createUser
      summary: As an admin, add a user
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties: { name: { type: string }, role: { $ref: "#/components/schemas/Role" } }
      responses:
        "201": { $ref: "#/components/responses/User" }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/tokens:
    post:
      operationId: createToken
      summary: Make a token for yourself, or as an admin for a user or an agent
      requestBody:
        content:
          application/json:
            schema: { type: object, properties: { user: { type: string }, role: { const: agent } } }
      responses:
        "201":
          description: The token, which is shown this once.
          content:
            application/json:
              schema:
                type: object
                required: [id, token]
                properties: { id: { type: integer }, token: { type: string } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/tokens/{id}:
    delete:
      operationId: deleteToken
      summary: Revoke a token of your own, or as an admin any token
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "204": { description: Revoked. }
        default: { $ref: "#/components/responses/Problem" }
components:
  responses:
    User:
      {
        description: The user.,
        content: { application/json: { schema: { $ref: "#/components/schemas/User" } } },
      }
  schemas:
    Role: { type: string, enum: [admin, user, viewer], default: user }
    User:
      type: object
      required: [id, name, role]
      properties:
        { id: { type: integer }, name: { type: string }, role: { $ref: "#/components/schemas/Role" } }
