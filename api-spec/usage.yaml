paths:
  /api/v1/usage:
    get:
      operationId: getUsage
      summary: Time used, for each user and kind of device
      description: By default, the last 30 days. Running jobs count up to now.
      parameters:
        - { $ref: "#/components/parameters/since" }
        - { $ref: "#/components/parameters/until" }
        - { $ref: "#/components/parameters/user" }
      responses:
        "200":
          description: By user, and then by kind.
          content:
            application/json:
              schema:
                type: object
                required: [since, until, items]
                properties:
                  since: { $ref: "#/components/schemas/Time" }
                  until: { $ref: "#/components/schemas/Time" }
                  items: { type: array, items: { $ref: "#/components/schemas/Usage" } }
        default: { $ref: "#/components/responses/Problem" }
  /api/v1/usage.csv:
    get:
      operationId: getUsageCsv
      summary: The same, for a spreadsheet
      parameters:
        - { $ref: "#/components/parameters/since" }
        - { $ref: "#/components/parameters/until" }
        - { $ref: "#/components/parameters/user" }
      responses:
        "200": { description: "The columns user, kind, attempts and seconds.", content: { text/csv: {} } }
        default: { $ref: "#/components/responses/Problem" }
  /metrics:
    get:
      operationId: getPrometheus
      summary: The farm and this server, for Prometheus
      responses:
        "200": { description: Its text format., content: { text/plain: {} } }
        default: { $ref: "#/components/responses/Problem" }
components:
  schemas:
    Usage:
      type: object
      required: [user, kind, attempts, seconds]
      properties:
        user: { type: string }
        kind: { type: string, description: "cuda, rocm or ascend; or cpu for jobs that held no device." }
        attempts: { type: integer, description: How many ran in that time. }
        seconds: { type: number, description: Their time multiplied by the devices that each held. }
